"""Rebuild the shipped name model from a data folder."""

from recipes.kept import arguments_of
from recipes.names.stages import Stages
from sitekind.names.classifier import SHIPPED_MODEL

arguments = arguments_of("names", __doc__, SHIPPED_MODEL)
Stages(arguments.data, arguments.work).student().save(arguments.output)
