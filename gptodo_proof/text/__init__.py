"""Text as people write and read it. Nothing here touches the disk."""
