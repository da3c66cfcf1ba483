"""The layers. Each file states one kind's mathematics, forward and back."""
