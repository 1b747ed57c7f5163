"""From a model and sentences to answers: decoders, tasks, chunks and workers."""
