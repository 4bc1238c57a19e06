def test_the_baseline_with_a_transformer_is_as_large_as_fetsf(build):
    sizes = [
        sum(parameter.numel() for parameter in model.network.parameters())
        for model in (build("baseline"), build("baseline", transformer=True), build(review=False))
    ]
    assert sizes[0] < sizes[1] == sizes[2]
