"""What RAM bytes mean, found from play alone: the player's position, its context, and cells."""
