"""What people's decisions say of pipelines, critics and writers, and the pages of auto-approval."""
