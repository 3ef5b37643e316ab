"""Works out how much of a change each segment accounts for, and which ones stand out."""
