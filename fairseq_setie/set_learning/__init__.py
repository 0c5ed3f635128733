"""The method of "Set Learning for Generative Information Extraction" (Li et al., EMNLP 2023)."""
