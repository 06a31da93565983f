"""What a model keeps about its training rows, to recognise them again and to check new rows against them."""
