from reviews.engine.steps import queue


def claim_next(lane, worker="worker"):
    """Lease a due step as another worker would."""
    step = next(queue.first_of_each_group(lane))
    assert queue.claim(step, worker)
    return step
