"""The pipeline that joins the stages."""
