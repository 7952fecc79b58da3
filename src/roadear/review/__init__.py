"""What an investigator gets from a search of recordings: clock times, clips, and a page to review them in."""
