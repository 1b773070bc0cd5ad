# The network of Vieira & Ponz 1995.
name: mlp
_target_: null  # your own backbone's class, in place of ours
design: paper  # sigmoid, no biases, squared error; the recipes use softmax
hidden: [120, 120]
members: 1  # seeds trained at once
gain: ${preprocess.input_gain}  # null: each input is standardised
target_width: 0.7  # subclasses
optimizer: sgd
learning_rate: 0.1  # η
momentum: 0.5  # α
weight_decay: 0.0
ramp_epochs: 100
decay_epochs: null
batch_size: 1
kernel: true  # false: always train by autograd
calibrate: false
