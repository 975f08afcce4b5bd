def lock():
    return True


def claim():
    return lock()
