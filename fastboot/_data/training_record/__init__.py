"""What a model keeps about its training rows: to recognise them, to check new rows against, and for intervals."""
