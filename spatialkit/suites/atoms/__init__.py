"""One picture and one question for each atom of spatial skill, at any size. Start reading at `suite`."""
