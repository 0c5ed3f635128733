"""The tagger of the retrieval-augmented NER paper: an encoder, a linear layer and a CRF."""
