"""Opening a page in a real browser."""

import json
import os
import re
import shutil
import subprocess
from urllib.parse import unquote

import pytest


def facts_of(page, facts, folder, widths=(1280,)):
    """For each width, the value of a JavaScript expression in `page`, the document.

    The page is copied into an empty folder, so it must need no other file.
    """
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    shutil.copy(page, folder / "page.html")
    (folder / "probe.html").write_text(
        "".join(f'<iframe src="page.html" width="{width}"></iframe>' for width in widths)
        + f"""<pre></pre><script>onload = () => {{
            const pages = [...document.querySelectorAll("iframe")].map(f => f.contentDocument);
            const facts = JSON.stringify(pages.map(page => ({facts})));
            document.querySelector("pre").textContent = encodeURIComponent(facts);
        }}</script>"""
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    profile, probe = f"--user-data-dir={folder / 'profile'}", (folder / "probe.html").as_uri()
    dom = subprocess.run([browser, *flags.split(), profile, probe], capture_output=True, text=True)
    return json.loads(unquote(re.search("<pre>(.*)</pre>", dom.stdout)[1]))
