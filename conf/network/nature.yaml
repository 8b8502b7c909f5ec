# The three convolutions of Mnih et al. 2015.
torso: nature
