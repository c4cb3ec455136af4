"""`soma eval`: scores the same drafts as the target wrote them and as soma delivers them, by ground truth alone."""
