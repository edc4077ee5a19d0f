"""The methods that the DPD paper compares with, a file each."""
