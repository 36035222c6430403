// The least that a compiled Bun program can do and still become the shell.
process.execve?.("/bin/bash", ["bash", "-c", "true"], process.env);
