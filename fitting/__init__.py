"""Fits the score's model: python -m fitting FOLDER"""
