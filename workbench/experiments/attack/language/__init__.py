"""What the recipes and the validity checks know of English."""
