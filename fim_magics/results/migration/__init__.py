"""What files of earlier formats need, to open as they were saved."""
