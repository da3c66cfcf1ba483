"""Lines in a layout, among clutter, and photographs of them."""
