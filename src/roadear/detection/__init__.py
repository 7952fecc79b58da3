"""From samples to events: features, the model file, the streaming detector and the shipped model."""
