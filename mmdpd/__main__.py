from mmdpd.cli import main

raise SystemExit(main())
