validation_page = None
