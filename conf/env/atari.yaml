kind: atari
game: freeway
frame_skip: 4
sticky: 0.25            # chance, in each frame, that the last action is held
episode_frames: 108000
