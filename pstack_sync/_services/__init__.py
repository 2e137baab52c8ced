"""What commands share: verify, scan and sync a port, and the parts of adopt, update, the report and the guards."""
