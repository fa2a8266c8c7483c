"""The pages, forms and jobs of one feature each. No feature imports another."""
