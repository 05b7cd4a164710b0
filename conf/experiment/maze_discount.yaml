# @package _global_
# Where options end with γ = 0.9 and with γ = 0.999.
defaults:
  - override /env: maze

purposes:
  count: 6

evaluate:
  studies: [discount]
