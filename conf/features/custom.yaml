# `_target_` names a class or factory; what it returns maps a batch of observations to [n, features].
# Give it arguments with +features.name=value.
kind: custom
_target_: ???       # your class or factory, as mine.Features
