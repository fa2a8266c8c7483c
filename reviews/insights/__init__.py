"""What people's decisions say of pipelines, critics and writers, and the auto-approval that they can earn."""
