"""The boxes of the flow. Each is built from its section of the config, and checks what it needs of the others."""
