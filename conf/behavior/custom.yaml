# `_target_` names a class with fit(transitions, rewards, actions, rng). Give it arguments with +behavior.name=value.
kind: custom
_target_: ???       # your class, as mine.Learner
