explanation_page = None
