"""What `init` puts into a repository, `uninstall` takes out, and `doctor` examines."""
