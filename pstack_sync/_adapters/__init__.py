"""The ways out of the process: declaration files, git, the port's folder and the hosts."""
