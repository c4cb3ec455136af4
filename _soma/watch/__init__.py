"""What is seen in a stream as it comes: a loop that should end the call, and the text that may go out live."""
