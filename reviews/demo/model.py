class SampleModel:
    pass
