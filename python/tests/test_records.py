"""Blocks and transactions as objects. Their attributes are held to the tables."""

import itertools

import pytest
from support import plain_copy

import blkdat


@pytest.fixture(params=["testdata", "no_undo", "nodes/regtest-edge"])
def source(request, shared_data):
    name = request.param
    return blkdat.open(shared_data(name) if "/" in name else request.getfixturevalue(name))


def assert_attributes(objects, table, without=()):
    rows = table.to_arrow().drop_columns(without)
    found = [{name: getattr(each, name) for name in rows.column_names} for each in objects]
    assert found == rows.to_pylist()


def test_blocks(source):
    assert_attributes(source.blocks(), source.table("blocks"), ["chainwork", "subsidy"])


def test_raw_blocks(source):
    table = source.table("raw_blocks", [*source.table("raw_blocks").columns, "key"])
    assert_attributes(source.raw_blocks(), table)
    assert_attributes((block.raw for block in source.blocks()), table)


def test_transactions(source):
    table = source.table("transactions", [*source.table("transactions").columns, "key"])
    assert_attributes(source.transactions(), table)
    assert_attributes((tx for block in source.blocks() for tx in block.transactions), table)


def test_outputs(source):
    columns = "output_index,value,script_pubkey,script_type,address,pubkey_address,script_asm"
    outputs = (output for tx in source.transactions() for output in tx.outputs)
    assert_attributes(outputs, source.table("outputs", columns))


def test_inputs_and_what_they_spend(source):
    inputs = [each for tx in source.transactions() for each in tx.inputs]
    own = "input_index,spent_txid,spent_output_index,script_sig,sequence,witness"
    assert_attributes(inputs, source.table("inputs", own))

    rows = source.table("inputs", "spent_height,value,script_pubkey,script_type,address")
    spent = [each.spent_output for each in inputs]
    found = [s and (s.height, s.value, s.script_pubkey, s.script_type, s.address) for s in spent]
    assert [row or (None,) * 5 for row in found] == rows.to_polars().rows()


def test_a_selection_knows_what_it_spends(chain, no_undo):
    fees = [block.fees for block in chain.blocks()]
    assert [block.fees for block in blkdat.open(no_undo, from_height=350).blocks()] == fees[350:]


def test_what_is_outside_the_source_is_none(chain, tmp_path):
    late = blkdat.open(plain_copy(chain.between(399, 400), tmp_path))
    tx = next(tx for tx in late.transactions() if not tx.is_coinbase)
    assert (tx.fee, tx.input_value, tx.block.fees) == (None, None, None)
    assert tx.inputs[0].spent_output is None


def test_objects_print_well(shared_data):
    block = next(blkdat.open(shared_data("nodes/mainnet"), from_height=170).blocks())
    tx = block.transactions[1]
    assert repr(block) == (
        f"Block(height=170, block_hash='{block.block_hash}', "
        "time='2009-01-12 03:30:25+00:00', transaction_count=2)"
    )
    assert repr(block.raw) == f"RawBlock(height=170, block_hash='{block.block_hash}', size=490)"
    assert repr(tx) == f"Transaction(txid='{tx.txid}', height=170, input_count=1, output_count=2)"
    assert repr(block.transactions[0].inputs) == "[Input(input_index=0, spent_txid=None)]"
    assert repr(tx.outputs[0]) == (
        "Output(output_index=0, value=1000000000, script_type='pubkey', address=None)"
    )
    assert repr(tx.inputs[0].spent_output).startswith("SpentOutput(height=9, value=5000000000,")


def test_txids_check_the_merkle_root(altered):
    chain = blkdat.open(altered)
    heights = [tx.height for tx in chain.transactions()]
    # The second time, the txids are computed ahead.
    for _ in range(2):
        with pytest.raises(blkdat.DamagedError) as raised:
            [tx.txid for tx in chain.transactions()]
        assert raised.value.height == 300
    assert [tx.height for tx in chain.transactions()] == heights


def test_an_iterator_that_failed_never_looks_finished(chain, tmp_path):
    copy = blkdat.open(plain_copy(chain, tmp_path))
    with (tmp_path / "blk00000.dat").open("r+b") as file:
        file.seek(next(copy.between(200, 200).raw_blocks()).offset + 20)
        file.write(b"changed")
    blocks = copy.blocks()
    assert [block.height for block in itertools.islice(blocks, 200)] == list(range(200))
    for _ in range(2):
        with pytest.raises(blkdat.SourceChangedError):
            next(blocks)
