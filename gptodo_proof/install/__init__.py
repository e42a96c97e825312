"""What `init` and `arm` put in place, `uninstall` takes out, and `doctor` examines."""
