"""jieba and rjieba. Their dictionary follows its own standard, so only speeds compare."""

from importlib import metadata

import jieba
import rjieba

from skhmm.io import read_words

jieba.setLogLevel("ERROR")


def rjieba_predict(texts):
    return [rjieba.cut(text) for text in texts]


def jieba_predict(texts):
    return [jieba.lcut(text) for text in texts]


def jieba_counts():
    return read_words(str(metadata.distribution("jieba").locate_file("jieba/dict.txt")), "count")


def jieba_words():
    return list(jieba_counts())
