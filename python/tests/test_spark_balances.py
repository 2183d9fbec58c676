"""Flows and balances in Spark."""

import pytest
from support import (
    FULL_NODES,
    assert_same_rows,
    copy_without_undo,
    expected_balances,
    mined_again,
    plain_copy,
    write_blocks,
)

import blkdat

BY_SCRIPT = ["script_pubkey"]


@pytest.mark.parametrize("name", FULL_NODES)
def test_balances_are_the_nodes(spark, shared_data, name):
    node = shared_data(f"nodes/{name}")
    for height, expected in expected_balances(node):
        frame = blkdat.spark.balances(spark, node, at_height=height, split_size="400K")
        assert_same_rows(frame.toArrow(), expected, BY_SCRIPT)


@pytest.mark.parametrize("name", ["mainnet", "testnet3"])
def test_so_they_are_without_undo_files(spark, shared_data, tmp_path, name):
    node = shared_data(f"nodes/{name}")
    frame = blkdat.spark.balances(spark, copy_without_undo(node, tmp_path), split_size="600K")
    assert_same_rows(frame.toArrow(), dict(expected_balances(node))[None], BY_SCRIPT)


@pytest.mark.parametrize("source", ["testdata", "no_undo"])
def test_keywords_and_types_are_the_local_jobs(spark, chain, request, source):
    addresses = chain.balances().to_polars()["address"].drop_nulls().to_list()[::2]
    query = {"addresses": addresses, "merge_pubkeys": True, "at_height": 350, "funded": True}
    query |= {"min_balance": 1000, "max_balance": 10**10, "top": 20}
    found = blkdat.spark.balances(spark, request.getfixturevalue(source), **query).toArrow()
    expected = chain.balances(**query).to_arrow()
    assert_same_rows(found, expected)
    assert (found.column_names, found.schema.types) == (
        expected.column_names,
        expected.schema.types,
    )


def test_a_repeated_coinbase_is_received_once(spark, chain, tmp_path):
    records = [block.record for block in chain.between(0, 3).raw_blocks()]
    write_blocks(tmp_path, [records[0], *mined_again([*records[1:], records[1]])])
    found = blkdat.spark.balances(spark, tmp_path, split_size=1).toArrow()
    assert_same_rows(found, blkdat.open(tmp_path).balances().to_arrow(), BY_SCRIPT)
    assert sum(found["balance"].to_pylist()) == 3 * 50 * 10**8


def test_a_spend_of_nothing_is_an_error(spark, chain, tmp_path):
    records = [block.record for block in chain.raw_blocks()]
    spender = next(block.height for block in chain.blocks() if block.transaction_count > 1)
    write_blocks(tmp_path, [records[0], *mined_again([records[spender]], records[1][12:44])])
    with pytest.raises(Exception, match="height 1 spends an output that the chain does not have"):
        blkdat.spark.balances(spark, tmp_path).count()


def test_a_partial_source_is_refused(spark, chain, tmp_path):
    with pytest.raises(blkdat.MissingHeightsError, match="heights 0-99"):
        blkdat.spark.balances(spark, plain_copy(chain.between(100, 400), tmp_path))


def test_flows_are_a_table_and_need_undo_files(spark, chain, testdata, no_undo):
    frame = blkdat.spark.read(spark, testdata, "flows", split_size="100K")
    assert_same_rows(frame.toArrow(), chain.flows().to_arrow())
    with pytest.raises(Exception, match="MissingUndoError"):
        blkdat.spark.read(spark, no_undo, "flows").count()
    with pytest.raises(blkdat.UsageError, match=r"use blkdat\.spark\.balances"):
        blkdat.spark.read(spark, testdata, "balances")
