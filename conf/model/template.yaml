# The nearest template: Eq. 2 of Vieira & Ponz 1995, or Δ of Warell & Lagerkvist 2007.
name: template
templates: auto  # published (the taxonomy's class means), means (of the training set) or standards (all of it)
scale: ${preprocess.template_scale}  # fixed, additive or multiplicative
sharpness: 4.0  # probability ∝ Δ^-sharpness
refine: false
learning_rate: 0.02
ramp_epochs: 0
decay_epochs: null
batch_size: 100000
calibrate: false  # true: fit the probabilities to the labels, by cross-validation
