"""The explorer widget. `display.view` holds its state; these modules only draw and listen."""
