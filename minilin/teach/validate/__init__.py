"""Choose between degrees and penalties, by their errors on rows that are held out."""
