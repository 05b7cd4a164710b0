"""The agent that turns exploration into score. Unlike discovery, it reads the game's reward."""
