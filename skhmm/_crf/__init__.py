"""Conditional random fields: features, their weights and a trainer. Inference is the HMMs'."""
