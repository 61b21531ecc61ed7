"""What a register says about its marks: reading it, and filtering by it."""
