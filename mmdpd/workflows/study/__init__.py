"""Many configs and seeds under one protocol, and the tables that compare them."""
