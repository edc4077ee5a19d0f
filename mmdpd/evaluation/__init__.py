"""NWPU-Crowd's scoring protocol. Only `metric` needs mmengine."""
